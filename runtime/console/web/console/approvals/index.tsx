import { CheckCheck, History, Info, MousePointerClick } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import { Link, Redirect, useLocation, useRoute, useSearch } from "wouter";
import { counted, visible } from "../../src/ui/format";
import { KINDS } from "../data/kinds";
import { approvalLink, PLURALS, type Kind, type Ref } from "../data/objects";
import { useConsole } from "../data/session";
import { Ago, Awaited, Coverage, Empty, Page, Phase, Table, type Column } from "../parts";
import { RequestView } from "./RequestView";
import { awaitsApprovers, useRequests, type Request, type Requests } from "./requests";
import "./approvals.css";

const ROW_HEIGHT = 76;
/** As in `approvals.css`: the list and a request fit side by side. */
const WIDE = matchMedia("(min-width: 70rem)");

const placeOf = ({ namespace, name }: Ref) => (namespace ? `${namespace}/${name}` : name);

const COLUMNS: Column<Request>[] = [
  {
    title: "Requested",
    cell: (request) => <Summary request={request} />,
    text: ({ summary, holder, requestedBy = "", state }) =>
      [summary, KINDS[holder.kind].title, placeOf(holder), requestedBy, state].join(" "),
    sort: ({ requestedAt }) => Date.parse(requestedAt),
  },
];

function Summary({ request }: { request: Request }): ReactNode {
  const { icon: Icon, title } = KINDS[request.holder.kind];
  return (
    <span className="asked">
      <Icon role="img" aria-hidden={false} aria-label={title} />
      <span className="place">
        {request.holder.name} <span className="muted">{request.holder.namespace}</span>
      </span>
      {request.state === "Pending" ? <Ago at={request.requestedAt} /> : <Phase phase={request.state} />}
      <span className="summary">{visible(request.summary)}</span>
    </span>
  );
}

function useOpened(): { holder: Ref; id: string; href: string } | undefined {
  const [, params] = useRoute("/:plural/:namespace/:name/:id");
  const kind = Object.entries(PLURALS).find(([, plural]) => plural === params?.plural)?.[0] as Kind | undefined;
  if (!params || !kind) return undefined;
  const holder = { kind, namespace: kind === "ModelRoute" ? undefined : params.namespace, name: params.name };
  return { holder, id: params.id, href: approvalLink(holder, params.id) };
}

export default function Approvals(): ReactNode {
  const [[location], opened, requests] = [useLocation(), useOpened(), useRequests()];
  // The list stays as it is while requests are opened and decided.
  const [wasSettled, setSettled] = useState<boolean>();
  const linked = requests.data?.find((request) => request.href === opened?.href);
  const isSettled = opened ? (wasSettled ?? (linked && linked.state !== "Pending")) : location === "/settled";
  if (isSettled !== wasSettled) setSettled(isSettled);
  const switcher = (
    <nav className="segments" aria-label="Requests">
      <Link href="/" aria-current={!isSettled && "page"}>
        Waiting
      </Link>
      <Link href="/settled" aria-current={isSettled === true && "page"}>
        Settled
      </Link>
    </nav>
  );
  const detail = opened && <RequestView key={opened.href} holder={opened.holder} id={opened.id} />;
  return (
    <Page title="Approvals" badge={switcher} fill>
      {opened && !requests.data && requests.error ? (
        detail
      ) : (
        <Awaited query={requests}>
          {() => (
            <Inbox requests={requests} isSettled={isSettled ?? false} current={opened?.href}>
              {detail}
            </Inbox>
          )}
        </Awaited>
      )}
    </Page>
  );
}

interface InboxProps {
  requests: Requests;
  isSettled: boolean;
  current?: string;
  children: ReactNode;
}

function Inbox({ requests: { data, only, unlisted, hidden }, isSettled, current, children }: InboxProps): ReactNode {
  const [{ chosen, mode }, search] = [useConsole(), useSearch()];
  const rows = useMemo(() => {
    const wanted = data?.filter((request) => (isSettled ? request.state !== "Pending" : awaitsApprovers(request)));
    const byAge = wanted?.sort((one, other) => Date.parse(one.requestedAt) - Date.parse(other.requestedAt)) ?? [];
    return isSettled ? byAge.reverse() : byAge;
  }, [data, isSettled]);
  const href = (request: Request) => request.href + (search && `?${search}`);
  // The address names the request, so that another can never take its place below the pointer.
  if (!current && rows[0] && WIDE.matches) return <Redirect href={href(rows[0])} replace />;
  const where = mode === "Cluster" && chosen ? ` in ${chosen}` : "";
  const empty = isSettled ? (
    <Empty icon={History} title={`Nothing has been decided${where} yet`}>
      The latest settled requests of each object are listed here.
    </Empty>
  ) : (
    <Empty icon={CheckCheck} title={`Nothing waits for approval${where}`}>
      Tool calls, workflow steps, patches and rollouts arrive here as soon as they ask.
    </Empty>
  );
  const footer = (
    <>
      {!isSettled && unlisted > 0 && (
        <p className="footnote">
          <Info /> {counted(unlisted, "newer request")} will be listed as these are decided.
        </p>
      )}
      {hidden.length > 0 && (
        <p className="footnote">
          <Info /> You may not list {hidden.map((kind) => `${kind}s`).join(" or ")}, so their requests are left out.
        </p>
      )}
      <Coverage only={only} />
    </>
  );
  return (
    <div className="inbox" data-open={Boolean(current)}>
      <Table
        label="requests"
        rows={rows}
        columns={COLUMNS}
        rowKey={(request) => request.href}
        href={href}
        current={current}
        rowHeight={ROW_HEIGHT}
        order={{ by: "Requested", descending: isSettled }}
        empty={empty}
        footer={footer}
      />
      {(current ?? rows.length > 0) && (
        <div className="filled opened">{children ?? <Empty icon={MousePointerClick} title="Choose a request" />}</div>
      )}
    </div>
  );
}
