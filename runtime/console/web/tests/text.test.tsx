import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { path } from "../src/api/client";
import { splitAtQuote } from "../src/chat/quote";
import { visible } from "../src/ui/format";
import { Markdown } from "../src/ui/Markdown";

const html = (text: string, citations = 0) => renderToStaticMarkup(<Markdown text={text} citations={citations} />);

test("HTML in Markdown stays text", () => {
  expect(html("<script>alert(1)</script>\n\n**Hi** <b onclick=x>")).toMatch(/&lt;script&gt;.*<strong>Hi.*&lt;b /s);
});

test("Markdown changes no number", () => {
  for (const text of ["2*3*4 = 24", "2**3 + 4**2", "5~10 days or 15~20 days"]) expect(html(text)).toContain(text);
  expect(html("*Yes*, **25** days, not ~~20~~")).toMatch(/<em>Yes.*<strong>25.*<del>20/);
});

test("no image is loaded", () => {
  expect(html("![chart](https://example.com/a.png) ![b][c]\n\n[c]: data:image/png;base64,AA")).not.toMatch(
    /<img|<link/,
  );
});

test("only web and mail addresses become links", () => {
  for (const url of [
    "javascript:alert(1)",
    "JaVa&#x53;cript:x",
    "data:text/html,x",
    "//example.com",
    "#invitation=x",
  ]) {
    expect(html(`[here](${url})`)).not.toContain("<a");
  }
  expect(html("[here](https://example.com)")).toContain('rel="noopener noreferrer nofollow"');
});

test("only the marks of real citations become buttons", () => {
  const text = "One [1][2]. Not [3], [0], `rows[1]` or [see [1]](https://example.com).";
  expect(html(text, 2).match(/Source \d/g)).toEqual(["Source 1", "Source 2"]);
});

test("a quote is found whatever its white space", () => {
  expect(splitAtQuote("🙂 It costs\r\n  (5) €. Really.", "costs (5) €.")).toEqual([
    "🙂 It ",
    "costs\r\n  (5) €.",
    " Really.",
  ]);
  expect(splitAtQuote("Something else.", "gone")).toEqual(["", "gone", ""]);
});

test("an action can't hide characters", () => {
  expect(visible("pay\u202e01\n")).toBe("pay\\u{202e}01\n");
  expect(visible("a\u3164\u2028\u{e0100}é")).toBe("a\\u{3164}\\u{2028}\\u{e0100}é");
});

test("a value can't change a route", () => {
  expect(path`documents?path=${"a&b=#/c"}`).toBe("documents?path=a%26b%3D%23%2Fc");
});
