//! Reads what a web page says, without its menus, as Markdown.

use bridle_formats::html::{parse, render};
use html2text::{Element, Handle};
use jiff::Timestamp;

use crate::{Layout, Text, parse_date, table};

const FURNITURE: [&str; 9] = ["nav", "footer", "script", "style", "noscript", "template", "svg", "button", "select"];
const FURNITURE_ROLES: [&str; 4] = ["navigation", "banner", "contentinfo", "search"];
/// The first that is present counts.
const DATE_NAMES: [&str; 6] =
    ["article:modified_time", "dateModified", "last-modified", "article:published_time", "datePublished", "date"];

pub(crate) fn read(html: &str) -> Result<Text, String> {
    let page = parse(html)?;
    let root = &page.document;
    let date = date(root);
    let title = named(root, "title").first().map(inner_html).unwrap_or_default();
    if let ([main], [body]) = (&named(root, "main")[..], &named(root, "body")[..]) {
        // Dropping a node empties all that are below it, so these are taken out first.
        let content = main.children.take();
        body.children.replace(content);
    }
    tidy(root)?;
    let mut text = render(&page)?;
    if named(root, "h1").is_empty() && !title.trim().is_empty() && !text.trim().is_empty() {
        text = render(&parse(&format!("<h1>{title}</h1>"))?)? + "\n" + &text;
    }
    if text.trim().is_empty() && html.contains("<script") {
        return Err("it has no text; pages that JavaScript draws are not read".into());
    }
    Ok(Text::whole(Layout::Markdown, text, date))
}

/// The parser has bounded the depth.
fn tidy(node: &Handle) -> Result<(), String> {
    let mut kept = Vec::new();
    for child in node.children.take().into_iter().filter(|child| !is_furniture(child)) {
        if let Element { attrs, .. } = &child.data {
            // A link would be rendered in brackets.
            attrs.borrow_mut().retain(|attribute| &*attribute.name.local != "href");
        }
        let is_grid = is(&child, "table") && named(&child, "table").len() == 1;
        tidy(&child)?;
        if is_grid && !named(&child, "th").is_empty() { kept.extend(rows(&child)?) } else { kept.push(child) }
    }
    node.children.replace(kept);
    Ok(())
}

/// A paragraph for each row of a table.
fn rows(grid: &Handle) -> Result<Vec<Handle>, String> {
    let cells_of = |row: &Handle| -> Vec<Handle> {
        row.children.borrow().iter().filter(|cell| is(cell, "td") || is(cell, "th")).cloned().collect()
    };
    let captions = named(grid, "caption").into_iter().map(|caption| vec![caption]);
    let rows: Vec<_> = captions.chain(named(grid, "tr").iter().map(cells_of)).collect();
    let header = rows.iter().position(|cells| cells.len() > 1 && cells[1..].iter().all(|cell| is(cell, "th")));
    let rows: Vec<Vec<String>> = rows.iter().map(|cells| cells.iter().map(escaped_text).collect()).collect();
    let paragraphs: String = table::lines(&rows, header)?.iter().map(|line| format!("<p>{line}</p>")).collect();
    Ok(named(&parse(&paragraphs)?.document, "body").iter().flat_map(|body| body.children.take()).collect())
}

fn is_furniture(node: &Handle) -> bool {
    FURNITURE.iter().any(|name| is(node, name))
        || attribute(node, "hidden").is_some()
        || attribute(node, "role").is_some_and(|role| FURNITURE_ROLES.contains(&role.as_str()))
}

fn date(root: &Handle) -> Option<Timestamp> {
    let tags = named(root, "meta");
    let is_called = |tag: &Handle, name: &str| {
        let keys = ["property", "name", "itemprop", "http-equiv"];
        keys.iter().any(|key| attribute(tag, key).is_some_and(|value| value.eq_ignore_ascii_case(name)))
    };
    DATE_NAMES.iter().find_map(|name| parse_date(&attribute(tags.iter().find(|tag| is_called(tag, name))?, "content")?))
}

fn is(node: &Handle, wanted: &str) -> bool {
    matches!(&node.data, Element { name, .. } if &*name.local == wanted)
}

fn attribute(node: &Handle, name: &str) -> Option<String> {
    let Element { attrs, .. } = &node.data else { return None };
    attrs.borrow().iter().find(|attribute| &*attribute.name.local == name).map(|found| found.value.to_string())
}

/// The elements of this name at or below `root`, in the page's order.
fn named(root: &Handle, name: &str) -> Vec<Handle> {
    let (mut found, mut pending) = (Vec::new(), vec![root.clone()]);
    while let Some(node) = pending.pop() {
        pending.extend(node.children.borrow().iter().rev().cloned());
        found.extend(is(&node, name).then_some(node));
    }
    found
}

fn inner_html(node: &Handle) -> String {
    node.children.borrow().iter().map(escaped_text).collect()
}

/// The text at or below a node, still escaped as HTML.
fn escaped_text(node: &Handle) -> String {
    match &node.data {
        Element { name, .. } if matches!(&*name.local, "br" | "p" | "div" | "li") => format!(" {} ", inner_html(node)),
        Element { .. } => inner_html(node),
        html2text::Comment { .. } => String::new(),
        _ => {
            let mut bytes = Vec::new();
            node.serialize(&mut bytes).map(|()| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default()
        }
    }
}
