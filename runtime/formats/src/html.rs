//! Turns a page into text.

use html2text::{RcDom, config::Config, render::PlainDecorator};

/// Wide enough that paragraphs aren't wrapped.
const WIDTH: usize = 10_000;
/// The parser's time grows with the square of the nesting, which the number of tags bounds.
pub const MAX_TAGS: usize = 10_000;
/// Rendering nested quotations and lists takes longer still.
const MAX_DEPTH: usize = 128;

pub fn to_text(html: &str) -> Result<String, String> {
    let end = html.match_indices('<').nth(MAX_TAGS).map_or(html.len(), |(index, _)| index);
    let text = render(&parse(&html[..end])?)?;
    let lines: Vec<_> = text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    Ok(lines.join("\n") + if end < html.len() { "\n… [cut short]" } else { "" })
}

/// With more than [`MAX_TAGS`] tags, this can take very long.
pub fn parse(html: &str) -> Result<RcDom, String> {
    let page = config().parse_html(html.as_bytes()).map_err(unreadable)?;
    if is_too_deep(&page) { Err(format!("the page nests more than {MAX_DEPTH} deep")) } else { Ok(page) }
}

/// Headings and lists are marked as in Markdown.
pub fn render(page: &RcDom) -> Result<String, String> {
    let config = config();
    config.dom_to_render_tree(page).and_then(|tree| config.render_to_string(tree, WIDTH)).map_err(unreadable)
}

fn config() -> Config<PlainDecorator> {
    html2text::config::plain_no_decorate()
        .raw_mode(true)
        .no_table_borders()
        .link_footnotes(false)
        .allow_width_overflow()
}

fn unreadable(error: html2text::Error) -> String {
    format!("the page can't be read: {error}")
}

fn is_too_deep(page: &RcDom) -> bool {
    let mut level = vec![page.document.clone()];
    for _ in 0..=MAX_DEPTH {
        level = level.iter().flat_map(|node| node.children.borrow().clone()).collect();
    }
    !level.is_empty()
}
