use bytes::{BufMut, Bytes};

/// Appends one event. Line breaks in `name` or `data` can't start another field or event.
pub fn write_event(out: &mut impl BufMut, name: Option<&str>, data: &str) {
    if let Some(name) = name {
        out.put_slice(b"event: ");
        name.split(['\r', '\n']).for_each(|part| out.put_slice(part.as_bytes()));
        out.put_u8(b'\n');
    }
    let mut rest = data.as_bytes();
    loop {
        let end = memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
        out.put_slice(b"data: ");
        out.put_slice(&rest[..end]);
        out.put_u8(b'\n');
        rest = match &rest[end..] {
            [] => break,
            [b'\r', b'\n', after @ ..] | [_, after @ ..] => after,
        };
    }
    out.put_u8(b'\n');
}

/// One event, ready to send.
pub fn encode(name: Option<&str>, data: &str) -> Bytes {
    let mut out = Vec::with_capacity(name.map_or(0, str::len) + data.len() + 16);
    write_event(&mut out, name, data);
    out.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_breaks_cannot_forge_an_event() {
        let event = encode(Some("a\ndata: b"), "one\r\n\nevent: two\r");
        assert_eq!(event, "event: adata: b\ndata: one\ndata: \ndata: event: two\ndata: \n\n");
    }
}
