use std::sync::Arc;

use bridle_crds::Inputs;
use bridle_protocol::{
    User,
    identity::{Acceptance, AccountChange, NewInvitation, NewKey, PasswordChange, Role, Session, SignIn},
};
use bridle_store::{LOCK_OUT, MAX_TRIES, Store};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Error, Principal, Realm};

const ADA: &str = "ada@example.com";
const PASSWORD: &str = "correct horse";
const FIRST_TOKEN: &str = "0123456789abcdef0123456789abcdef";

async fn open() -> (tempfile::TempDir, Store) {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).await.unwrap();
    (dir, store)
}

fn realm(store: &Store, id: &str, chat: Value) -> Realm {
    let files = Arc::new([("token".to_owned(), FIRST_TOKEN.into())].into());
    let inputs = Inputs { secrets: [("first".to_owned(), files)].into(), ..Inputs::default() };
    Realm::new(id, Some(&serde_json::from_value(chat).unwrap()), &inputs, store.clone()).unwrap()
}

fn credentials(password: &str) -> SignIn {
    SignIn { email: ADA.to_uppercase(), password: password.to_owned() }
}

fn admin() -> User {
    User::new("admin", Vec::new())
}

impl Realm {
    async fn take_up(&self, token: &str) -> Result<Session, Error> {
        self.accept(&Acceptance { token: token.to_owned(), password: PASSWORD.to_owned() }).await
    }

    async fn join(&self, inviter: &User) -> Session {
        let (_, token) = self.invite(inviter, &NewInvitation { email: ADA.to_owned(), role: None }).await.unwrap();
        self.take_up(&token).await.unwrap()
    }

    async fn who(&self, token: &str) -> Option<Principal> {
        self.authenticate(token).await.unwrap()
    }
}

#[tokio::test]
async fn no_token_of_one_agent_is_good_for_another() {
    let (_dir, store) = open().await;
    let [shop, bank] = ["shop", "bank"].map(|id| realm(&store, id, json!({"access": "Public"})));
    let new = NewKey { name: "ci".into(), role: Role::Owner, expires_in_days: None };
    let key = shop.issue_key(&admin(), &new).await.unwrap();
    for token in [&key.token, &shop.join(&admin()).await.token] {
        assert!(shop.who(token).await.is_some() && bank.who(token).await.is_none());
    }
    let visitor = shop.admit_visitor().await.unwrap().token;
    assert_ne!(shop.who(&visitor).await, bank.who(&visitor).await);
    assert_eq!(realm(&store, "shop", json!({})).who(&visitor).await, None);

    assert!(!store.revoke_key("bank", &key.key.id).await.unwrap());
    assert!(store.revoke_key("shop", &key.key.id).await.unwrap());
    assert_eq!(shop.who(&key.token).await, None);
}

#[tokio::test]
async fn tools_get_an_address_only_on_the_word_of_someone_who_could_edit_them() {
    let (_dir, store) = open().await;
    let shop = realm(&store, "shop", json!({"registration": true}));
    let registered = shop.register(&credentials(PASSWORD)).await.unwrap();
    let user = shop.who(&registered.token).await.unwrap().user;
    assert!(user.email.is_none() && user.is_public());
    assert!(matches!(shop.register(&credentials(PASSWORD)).await, Err(Error::Taken)));

    let owner = User::new("bridle:account:1", Vec::new());
    let trusting = realm(&store, "shop", json!({"trustOwners": true}));
    for (realm, inviter, email) in [(&shop, &admin(), Some(ADA)), (&shop, &owner, None), (&trusting, &owner, Some(ADA))]
    {
        let now = realm.who(&realm.join(inviter).await.token).await.unwrap().user;
        assert_eq!((now.email.as_deref(), &now.name, now.is_public()), (email, &user.name, false));
    }
    assert_eq!(shop.who(&registered.token).await, None, "a reset ends earlier sign-ins");
}

#[tokio::test]
async fn guesses_side_by_side_lock_an_account_for_a_while() {
    let (_dir, store) = open().await;
    let shop = realm(&store, "shop", json!({}));
    shop.join(&admin()).await;
    let wrong = credentials("wrong");
    futures::future::join_all((0..MAX_TRIES).map(|_| shop.sign_in(&wrong))).await;
    assert!(matches!(shop.sign_in(&credentials(PASSWORD)).await, Err(Error::WrongPassword)));
    assert!(store.account_at("shop", ADA).await.unwrap().unwrap().locked_until.is_some());
    assert!(store.try_password("shop", ADA, Timestamp::now() + LOCK_OUT).await.unwrap().is_some());
    assert!(shop.sign_in(&credentials(PASSWORD)).await.is_ok());
}

#[tokio::test]
async fn a_new_password_or_being_disabled_ends_every_sign_in() {
    let (_dir, store) = open().await;
    let shop = realm(&store, "shop", json!({}));
    let first = shop.join(&admin()).await;
    let user = shop.who(&first.token).await.unwrap().user;
    let change = |current: &str| PasswordChange { current: current.to_owned(), new: "cafe\u{301} au lait".into() };
    assert!(shop.change_password(&user, &change("wrong")).await.is_err());
    shop.change_password(&user, &change(PASSWORD)).await.unwrap();
    assert_eq!(shop.who(&first.token).await, None);

    let second = shop.sign_in(&credentials("caf\u{e9} au lait")).await.unwrap();
    let (_, spare) = shop.invite(&user, &NewInvitation { email: "b@example.com".into(), role: None }).await.unwrap();
    let disable = AccountChange { disabled: Some(true), role: None };
    store.change_account("shop", User::parse_name(&user.name).1, &disable).await.unwrap();
    assert_eq!(shop.who(&second.token).await, None);
    assert!(matches!(shop.take_up(&spare).await, Err(Error::NoSuchInvitation)));
}

#[tokio::test]
async fn the_first_owner_s_invitation_works_once_whatever_is_reloaded() {
    let (_dir, store) = open().await;
    let chat = json!({"owner": {"email": ADA, "invitationRef": {"name": "first", "key": "token"}}});
    let shop = realm(&store, "shop", chat.clone());
    assert!(matches!(shop.register(&credentials(PASSWORD)).await, Err(Error::Refused(_))));
    let (one, other) = tokio::join!(shop.take_up(FIRST_TOKEN), shop.take_up(FIRST_TOKEN));
    assert_ne!(one.is_ok(), other.is_ok());
    assert!(shop.who(&one.or(other).unwrap().token).await.unwrap().holds("update"));
    assert!(matches!(realm(&store, "shop", chat).take_up(FIRST_TOKEN).await, Err(Error::NoSuchInvitation)));
}

#[tokio::test]
async fn an_invited_person_gets_nothing_of_someone_who_registered_their_address() {
    let (_dir, store) = open().await;
    let shop = realm(&store, "shop", json!({"registration": true}));
    let squatter = shop.register(&credentials("another password")).await.unwrap();
    let invited = shop.join(&admin()).await;
    assert_ne!(invited.me.user, squatter.me.user);
    assert_eq!(shop.who(&squatter.token).await, None);
    assert_eq!(shop.sign_in(&credentials(PASSWORD)).await.unwrap().me.user, invited.me.user);
    let set_aside = store.account("shop", User::parse_name(&squatter.me.user).1).await.unwrap().unwrap();
    assert!(set_aside.disabled && set_aside.email.starts_with(ADA));
}

#[tokio::test]
async fn a_full_queue_of_passwords_refuses_only_its_own_agents_users() {
    let (_dir, store) = open().await;
    let [shop, bank] = ["shop", "bank"].map(|id| realm(&store, id, json!({})));
    let _flood: Vec<_> = (0..crate::password::PLACES).map(|_| shop.hashes.enter().unwrap()).collect();
    assert!(matches!(shop.sign_in(&credentials(PASSWORD)).await, Err(Error::Busy)));
    assert!(matches!(bank.sign_in(&credentials(PASSWORD)).await, Err(Error::WrongPassword)));
}

#[tokio::test]
async fn visitors_who_use_up_their_rate_hold_up_nobody_who_was_admitted() {
    let (_dir, store) = open().await;
    let shop = realm(&store, "shop", json!({"access": "Public"}));
    let visitor = User::new("bridle:visitor:1", vec![User::PUBLIC.to_owned()]);
    assert!(shop.allows_request(&visitor));
    assert!((0..1_000_000).any(|_| !shop.allows_request(&visitor)));
    assert!(shop.allows_request(&admin()));
}
