import type { Parent, PhrasingContent, RootContent } from "mdast";
import { createContext, memo, use, type ReactNode } from "react";
import ReactMarkdown, { type Components, type Options } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "./Boundary";

const OpenCitation = createContext<((index: number) => void) | undefined>(undefined);

/** A relative address is no link either: it would lead into this page or its API. */
function safeUrl(url: string): string {
  try {
    const { protocol, href } = new URL(url);
    return ["http:", "https:", "mailto:"].includes(protocol) ? href : "";
  } catch {
    return "";
  }
}

function OutsideLink({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}

function CitationMark({ children }: { children?: ReactNode }): ReactNode {
  const [open, number] = [use(OpenCitation), Number(children)];
  return (
    <button type="button" className="mark" aria-label={`Source ${number}`} onClick={() => open?.(number - 1)}>
      {number}
    </button>
  );
}

const COMPONENTS: Components = {
  a: OutsideLink,
  cite: CitationMark,
  // Loading an image would send its address, and whatever a model put in it, to any host.
  img: ({ alt }) => `(image${alt ? `: ${alt}` : ""})`,
  h1: "h2",
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  table: ({ children }) => <table tabIndex={0}>{children}</table>,
};

/** Turns each `[N]` up to `count` into a `<cite>`, except in code and links. */
function markCitations(parent: Parent, count: number): void {
  parent.children = parent.children.flatMap<RootContent>((node) => {
    if ("children" in node && !node.type.startsWith("link")) markCitations(node, count);
    if (node.type !== "text") return node;
    return node.value.split(/(\[[1-9]\d*\])/).map((value, position): PhrasingContent => {
      const number = value.slice(1, -1);
      if (position % 2 === 0 || Number(number) > count) return { type: "text", value };
      return { type: "emphasis", data: { hName: "cite" }, children: [{ type: "text", value: number }] };
    });
  });
}

/** Stars that follow a letter or digit are arithmetic: `2*3*4` must not read as 234. */
function keepProducts(parent: Parent, source: string): void {
  parent.children = parent.children.map((node) => {
    const [start = 0, end] = [node.position?.start.offset, node.position?.end.offset];
    if ((node.type === "emphasis" || node.type === "strong") && /[a-z\d)]/i.test(source.charAt(start - 1))) {
      return { type: "text", value: source.slice(start, end) };
    }
    if ("children" in node) keepProducts(node, source);
    return node;
  });
}

const Rendered = memo(function Rendered({ text, citations }: { text: string; citations: number }) {
  const plugins: Options["remarkPlugins"] = [
    // One tilde marks a range, as in `5~10 days`.
    [remarkGfm, { singleTilde: false }],
    () => (tree: Parent) => keepProducts(tree, text),
    () => (tree: Parent) => markCitations(tree, citations),
  ];
  return (
    <ReactMarkdown remarkPlugins={plugins} components={COMPONENTS} urlTransform={safeUrl}>
      {text}
    </ReactMarkdown>
  );
});

interface MarkdownProps {
  text: string;
  citations?: number;
  onCitation?: (index: number) => void;
}

/** For text from anyone: HTML stays text, and nothing is fetched. */
export function Markdown({ text, citations = 0, onCitation }: MarkdownProps): ReactNode {
  return (
    <div className="markdown" dir="auto">
      <OpenCitation value={onCitation}>
        <Boundary fallback={<p>{text}</p>}>
          <Rendered text={text} citations={citations} />
        </Boundary>
      </OpenCitation>
    </div>
  );
}
