//! The formats that both tools and knowledge read: [`html`] pages, and [`table`]s as people save them.

pub mod html;
pub mod table;
