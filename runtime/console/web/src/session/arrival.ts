import { Api, hasCode } from "../api/client";
import type { Branding, Me, Session } from "../api/types";
import { finishRedirect } from "./oidc";
import { slot } from "./storage";

/** How the page starts. */
export interface Arrival {
  session?: Session;
  invitation?: string;
  /** Why the user has to sign in. */
  error?: unknown;
}

export async function arrive(branding: Branding): Promise<Arrival> {
  const invitation = new URLSearchParams(location.hash.slice(1)).get("invitation");
  if (invitation) return { invitation };
  let session: Session | undefined;
  try {
    session = await finishRedirect(branding);
  } catch (error) {
    return { error };
  }
  if (session) keepToken(branding, session.token);
  session ??= await resume(branding, "token");
  try {
    return { session: session ?? (await visit(branding)) };
  } catch (error) {
    // Members can sign in while visitors are turned away.
    return { error };
  }
}

export function keepToken({ agent }: Branding, token: string | undefined): void {
  slot(agent, "token").write(token);
}

export async function sessionOf({ api }: Branding, token: string): Promise<Session> {
  return { token, me: await new Api(api, token).call<Me>("GET", "me") };
}

/** A visitor's token is kept apart, so that their threads are still there after a sign-in has ended. */
export async function visit(branding: Branding): Promise<Session | undefined> {
  if (branding.access !== "Public") return undefined;
  const session =
    (await resume(branding, "visitor")) ?? (await new Api(branding.api).call<Session>("POST", "auth/visit"));
  slot(branding.agent, "visitor").write(session.token);
  return session;
}

async function resume(branding: Branding, name: "token" | "visitor"): Promise<Session | undefined> {
  const token = slot(branding.agent, name).read();
  try {
    return token ? await sessionOf(branding, token) : undefined;
  } catch (error) {
    if (hasCode(error, "unauthenticated", "forbidden")) return undefined;
    throw error;
  }
}
