//! The owner's panel: users, invitations and keys.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::State,
    http::{StatusCode, Uri},
};
use bridle_agent::Agent;
use bridle_protocol::{
    User,
    identity::{
        Account, AccountChange, AccountList, InvitationList, IssuedInvitation, IssuedKey, KeyList, NewInvitation,
        NewKey,
    },
};

use super::{Api, ApiError, Route, caller::Caller, input, page::page_path};
use crate::Mode;

type Reply<T> = Result<Json<T>, ApiError>;

pub(super) fn routes() -> Vec<Route<Api>> {
    vec![
        Route::get("users", users, "update", "List users").paged().query::<String>("before").reply::<AccountList>(),
        Route::patch("users/{id}", change_user, "update", "Change a user's role, or disable or unlock them")
            .body::<AccountChange>()
            .reply::<Account>(),
        Route::delete("users/{id}", delete_user, "update", "Delete a user, with their threads and memories")
            .status(204),
        Route::get("invitations", invitations, "update", "List open invitations").reply::<InvitationList>(),
        Route::post("invitations", invite, "update", "Invite someone, or let them set a new password")
            .body::<NewInvitation>()
            .status(201)
            .reply::<IssuedInvitation>(),
        Route::delete("invitations/{id}", withdraw, "update", "Withdraw an invitation").status(204),
        Route::get("keys", keys, "update", "List API keys").reply::<KeyList>(),
        Route::post("keys", issue_key, "update", "Make an API key").body::<NewKey>().status(201).reply::<IssuedKey>(),
        Route::delete("keys/{id}", revoke_key, "update", "Revoke an API key").status(204),
    ]
}

fn gone(found: bool, what: &str) -> Result<StatusCode, ApiError> {
    if found { Ok(StatusCode::NO_CONTENT) } else { Err(ApiError::NotFound(what.into())) }
}

/// Nobody can give out a verb that they lack.
async fn authorize_granting(caller: &Caller) -> Result<(Arc<Agent>, User), ApiError> {
    let granter = caller.authorize("update").await?;
    tokio::try_join!(caller.authorize("get"), caller.authorize("invoke"))?;
    Ok(granter)
}

/// This keeps an Agent from being left with no owner.
fn check_not_own(user: &User, id: &str) -> Result<(), ApiError> {
    if User::parse_name(&user.name).1 == id {
        return Err(ApiError::Conflict("another owner has to change or delete your own account".into()));
    }
    Ok(())
}

async fn users(State(api): State<Api>, caller: Caller, uri: Uri) -> Reply<AccountList> {
    let (agent, _) = caller.authorize("update").await?;
    let page = input::page(&uri)?;
    Ok(Json(AccountList { users: api.host.0.store.accounts(&agent.id, page.before.as_deref(), page.limit).await? }))
}

async fn change_user(State(api): State<Api>, caller: Caller, body: Body) -> Reply<Account> {
    let (agent, user) = authorize_granting(&caller).await?;
    check_not_own(&user, &caller.id)?;
    let changed = api.host.0.store.change_account(&agent.id, &caller.id, &input::json(body).await?).await?;
    changed.map(Json).ok_or_else(|| ApiError::NotFound("user".into()))
}

async fn delete_user(State(api): State<Api>, caller: Caller) -> Result<StatusCode, ApiError> {
    let (agent, user) = caller.authorize("update").await?;
    check_not_own(&user, &caller.id)?;
    // The account goes last, so that a deletion that fails midway can be asked for again.
    let (host, disable) = (&api.host.0, AccountChange { disabled: Some(true), role: None });
    let Some(account) = host.store.change_account(&agent.id, &caller.id, &disable).await? else {
        return gone(false, "user");
    };
    host.engine.erase_user(&agent, &account.user, &user.name).await?;
    host.store.delete_account(&agent.id, &account).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn invitations(State(api): State<Api>, caller: Caller) -> Reply<InvitationList> {
    let (agent, _) = caller.authorize("update").await?;
    Ok(Json(InvitationList { invitations: api.host.0.store.invitations(&agent.id).await? }))
}

async fn invite(
    State(api): State<Api>,
    caller: Caller,
    body: Body,
) -> Result<(StatusCode, Json<IssuedInvitation>), ApiError> {
    let (agent, user) = authorize_granting(&caller).await?;
    let (invitation, token) = caller.entrance.realm().invite(&user, &input::json(body).await?).await?;
    let page = match agent.spec.chat.as_ref().and_then(|chat| chat.host.as_ref()) {
        Some(host) if api.host.0.mode == Mode::Cluster => format!("https://{host}/"),
        _ => page_path(&caller.entrance.site, &agent.name),
    };
    // A fragment reaches no server's log.
    let link = format!("{page}#invitation={token}");
    Ok((StatusCode::CREATED, Json(IssuedInvitation { invitation, token, link })))
}

async fn withdraw(State(api): State<Api>, caller: Caller) -> Result<StatusCode, ApiError> {
    let (agent, _) = caller.authorize("update").await?;
    gone(api.host.0.store.withdraw_invitation(&agent.id, &caller.id).await?, "invitation")
}

async fn keys(State(api): State<Api>, caller: Caller) -> Reply<KeyList> {
    let (agent, _) = caller.authorize("update").await?;
    Ok(Json(KeyList { keys: api.host.0.store.keys(&agent.id).await? }))
}

async fn issue_key(caller: Caller, body: Body) -> Result<(StatusCode, Json<IssuedKey>), ApiError> {
    let (_, user) = authorize_granting(&caller).await?;
    Ok((StatusCode::CREATED, Json(caller.entrance.realm().issue_key(&user, &input::json(body).await?).await?)))
}

async fn revoke_key(State(api): State<Api>, caller: Caller) -> Result<StatusCode, ApiError> {
    let (agent, _) = caller.authorize("update").await?;
    gone(api.host.0.store.revoke_key(&agent.id, &caller.id).await?, "key")
}
