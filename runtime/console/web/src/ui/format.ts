const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const RELATIVE = new Intl.RelativeTimeFormat("en");

export const date = (timestamp: string): string => DATE.format(new Date(timestamp));
/** For a day with no time, which is stored as its midnight in UTC. */
export const day = (timestamp: string): string => DAY.format(new Date(timestamp));
export const dateTime = (timestamp: string): string => DATE_TIME.format(new Date(timestamp));
export const number = (value: number): string => value.toLocaleString();
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A route's prices name no currency. */
export function cost(value: number): string {
  return value.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: value < 1 ? 4 : 2 });
}

export function fromNow(seconds: number): string {
  if (seconds < 120) return RELATIVE.format(seconds, "second");
  if (seconds < 7200) return RELATIVE.format(Math.ceil(seconds / 60), "minute");
  if (seconds < 172_800) return RELATIVE.format(Math.ceil(seconds / 3600), "hour");
  return RELATIVE.format(Math.ceil(seconds / 86_400), "day");
}

/** The API's messages are phrases. A name such as `spec.memory` keeps its case. */
export function sentence(phrase: string): string {
  return (
    phrase.replace(/^[a-z]+(?=[ ',:]|$)/, (word) => word.charAt(0).toUpperCase() + word.slice(1)) +
    (/[.!?]$/.test(phrase) ? "" : ".")
  );
}

const HIDDEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out the characters that can't be seen, or that reorder what is around them. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}
