use std::{collections::BTreeMap, fs};

use tempfile::TempDir;

use crate::{files::Limits, *};

const TAX: &str = "def levy(amount):
    if amount < 0:
        raise ValueError('amount must not be less than zero')
    return amount * 1.2
";
const SHOP: &[(&str, &str)] = &[
    (
        "shop/cart.py",
        "from .tax import levy\n\nclass Cart:\n    def total(self):\n        return levy(self.discount)\n",
    ),
    ("shop/tax.py", TAX),
    ("shop/invoice.py", "class Invoice:\n    def total(self):\n        return self.sum\n"),
    ("tests/test_cart.py", "def test_discount():\n    assert Cart().total() == discount\n"),
    ("docs/discount.md", "A discount lowers the total of a cart.\n"),
];

fn folder(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn index(files: &[(&str, &str)]) -> CodeIndex {
    CodeIndex::build(folder(files).path()).unwrap()
}

async fn locate(index: &CodeIndex, issue: &str) -> Located {
    index.locate(issue, &Options::default(), None).await.unwrap()
}

/// The files that one signal finds alone.
async fn found_by(signal: Signal, issue: &str) -> Vec<String> {
    let without = Signal::ALL.into_iter().filter(|other| *other != signal).collect();
    let located = index(SHOP).locate(issue, &Options { without, ..Options::default() }, None).await.unwrap();
    located.files.into_iter().map(|file| file.path).collect()
}

#[tokio::test]
async fn source_comes_before_tests_and_manuals_and_missing_models_are_noted() {
    let located = locate(&index(SHOP), "Discounts are ignored").await;
    let best = &located.files[0];
    assert_eq!((&*best.path, &*best.symbols[0]), ("shop/cart.py", "Cart.total"));
    assert!((best.signals.values().sum::<f32>() - best.score).abs() < 1e-5);
    assert!(located.notes[0].contains("embeddings") && located.notes[1].contains("rerank"));
}

#[tokio::test]
async fn a_qualified_name_picks_one_of_several_definitions() {
    assert_eq!(found_by(Signal::Names, "Wrong sum from invoice.total()").await, ["shop/invoice.py"]);
}

#[tokio::test]
async fn a_path_is_found_in_a_link_and_as_a_module() {
    assert_eq!(found_by(Signal::Paths, "Bug\nhttps://example.org/blob/main/shop/tax.py#L3").await, ["shop/tax.py"]);
    assert_eq!(found_by(Signal::Paths, "Bug\nSee shop.tax.levy").await, ["shop/tax.py"]);
}

#[tokio::test]
async fn the_innermost_frame_leads_and_another_projects_file_is_passed_over() {
    let trace = "Crash\n File \"/srv/shop/cart.py\", line 90, in total\n File \"/srv/shop/tax.py\", line 1, in levy
 File \"/usr/lib/other/invoice.py\", line 1, in send\n";
    assert_eq!(found_by(Signal::Traces, trace).await, ["shop/tax.py", "shop/cart.py"]);
}

#[tokio::test]
async fn a_quoted_message_and_a_call_each_lead_to_a_file() {
    let index = index(SHOP);
    let quoted = locate(&index, "Refund fails\nIt says: amount must not be less than zero").await;
    assert!(quoted.files[0].path == "shop/tax.py" && quoted.files[0].signals.contains_key(&Signal::Quotes));
    let called = locate(&index, "Discounts are ignored").await;
    let tax = called.files.iter().find(|file| file.path == "shop/tax.py").unwrap();
    assert_eq!(Vec::from_iter(tax.signals.keys()), [&Signal::Graph]);
}

#[test]
fn imports_lead_to_files_in_each_language() {
    let imports = [
        ("py/a/b.py", "from ..c import d", "py/c/__init__.py"),
        ("py/e.py", "import lib.f", "src/lib/f.py"),
        ("web/a/b.ts", "import x from '../c.js'", "web/c.ts"),
        ("web/d.js", "require('./e')", "web/e/index.js"),
        ("A.java", "import org.shop.Cart;", "src/main/java/org/shop/Cart.java"),
        ("main.go", "package main\nimport \"example.org/shop/pkg/tax\"", "pkg/tax/rate.go"),
        ("core/src/a/b.rs", "use crate::c::D;", "core/src/c/mod.rs"),
        ("core/src/a/e.rs", "use super::f::G;", "core/src/a/f.rs"),
    ];
    let index = index(&Vec::from_iter(imports.iter().flat_map(|(from, text, to)| [(*from, *text), (*to, "")])));
    for (from, _, to) in imports {
        let id = index.files.iter().position(|file| file.path == from).unwrap();
        assert_eq!(Vec::from_iter(index.graph.imports(id).iter().map(|file| &index.files[*file].path)), [to], "{from}");
    }
}

#[tokio::test]
async fn the_context_has_no_repeats_and_its_receipt_matches_the_files() {
    let files = [SHOP, &[("old/tax.py", TAX)]].concat();
    let index = index(&files);
    let context = index.context(&locate(&index, "The levy ignores the discount").await, 1000);
    assert_eq!(context.render().matches("def levy").count(), 1);
    assert_eq!(context.receipt.duplicates, 1);
    for (piece, origin) in context.pieces.iter().zip(&context.receipt.pieces) {
        let text = files.iter().find(|(path, _)| *path == origin.path).unwrap().1;
        let lines: String = text.split_inclusive('\n').take(origin.end_line).skip(origin.start_line - 1).collect();
        assert_eq!(piece.text, lines);
    }
    assert!(context.pieces.iter().any(|piece| piece.path == "tests/test_cart.py"));
}

#[tokio::test]
async fn the_context_keeps_to_any_budget_and_code_cannot_close_its_fence() {
    let long = format!("def levy():\n{}", "    levy('```é')\n".repeat(40));
    let index = index(&[("tax.py", &long)]);
    let located = locate(&index, "levy").await;
    for budget in [0, 10, 100, 1000] {
        assert!(index.context(&located, budget).render().len() <= 3 * budget);
    }
    let cut = index.context(&located, 100);
    assert!(cut.receipt.pieces[0].reason.ends_with("cut to fit") && cut.render().contains("\n````\n"));
    assert_eq!(cut.pieces[0].text.lines().count(), cut.pieces[0].end_line);
    assert_eq!(index.context(&located, 10).receipt.over_budget, 1);
}

#[test]
fn only_text_that_people_wrote_in_the_repository_is_indexed() {
    let (minified, huge) = ("a();".repeat(1000), "a\n".repeat(600_000));
    let root = folder(&[
        (".gitignore", "build/\n"),
        ("build/a.py", "a = 1"),
        ("node_modules/a.js", "a()"),
        ("bundle.js", &minified),
        ("yarn.lock", "a"),
        ("huge.py", &huge),
        ("logo.png", "\0"),
    ]);
    let outside = folder(&[("secret.py", "key = 1")]);
    std::os::unix::fs::symlink(outside.path(), root.path().join("linked")).unwrap();
    let utf16: Vec<u8> = "\u{feff}def wide():\r\n  pass".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(root.path().join("wide.py"), utf16).unwrap();
    fs::write(root.path().join("latin.py"), b"# le caf\xe9 est pr\xeat\ndef latin(): pass").unwrap();

    let index = CodeIndex::build(root.path()).unwrap();
    let skipped = BTreeMap::from([(Skip::Binary, 1), (Skip::Link, 1), (Skip::MachineMade, 2), (Skip::TooLarge, 1)]);
    assert_eq!(index.summary(), IndexSummary { files: 3, symbols: 2, skipped });
}

#[tokio::test]
async fn a_repository_past_the_limits_or_missing_is_refused_and_an_empty_one_finds_nothing() {
    let root = folder(SHOP);
    let list = |limits| files::list(root.path(), limits).unwrap_err();
    assert!(matches!(list(Limits { files: 4, ..files::LIMITS }), IndexError::TooManyFiles(4)));
    assert!(matches!(list(Limits { total_bytes: 99, ..files::LIMITS }), IndexError::TooLarge(99)));
    assert!(matches!(CodeIndex::build(&root.path().join("none")), Err(IndexError::Unreadable { .. })));
    assert!(locate(&index(&[]), "anything").await.files.is_empty());
}

#[tokio::test]
async fn a_search_runs_as_a_task_of_its_own_even_for_an_absurd_path() {
    let issue = format!("Bug\n{}shop/tax.py", "a/".repeat(20_000));
    let located = tokio::spawn(async move { locate(&index(SHOP), &issue).await }).await.unwrap();
    assert_eq!(located.files[0].path, "shop/tax.py");
}
