//! DSSE 1.0 envelopes.

use base64::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

use crate::{Error, PublicKey, SigningKey};

/// We write one. The bound keeps a hostile envelope cheap to refuse.
const MAX_SIGNATURES: usize = 4;

/// What can be signed. The type carries the format's version, and the signature covers it.
pub trait Payload: Serialize + DeserializeOwned {
    const TYPE: &'static str;
}

/// A DSSE envelope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    /// JSON, in base64.
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
struct Signature {
    /// Ed25519, in base64.
    sig: String,
}

impl Envelope {
    pub fn sign<P: Payload>(payload: &P, key: &SigningKey) -> Result<Self, Error> {
        let body = serde_json::to_vec(payload)?;
        let sig = BASE64_STANDARD.encode(key.sign(&pae(P::TYPE, &body)));
        Ok(Self {
            payload_type: P::TYPE.to_owned(),
            payload: BASE64_STANDARD.encode(body),
            signatures: vec![Signature { sig }],
        })
    }

    /// The only way to the payload.
    pub fn verify<P: Payload>(&self, key: &PublicKey) -> Result<P, Error> {
        let body = decode(&self.payload).ok_or(Error::BadSignature)?;
        let signed = pae(&self.payload_type, &body);
        let signatures = self.signatures.iter().take(MAX_SIGNATURES);
        let mut signatures = signatures.filter_map(|it| decode(&it.sig));
        if !signatures.any(|signature| key.verifies(&signed, &signature)) {
            return Err(Error::BadSignature);
        }
        if self.payload_type != P::TYPE {
            return Err(Error::OtherType);
        }
        Ok(serde_json::from_slice(&body)?)
    }

    /// A short name, by which a client says that it has this envelope. It proves nothing.
    pub fn mark(&self) -> String {
        let first = self.signatures.first().map_or("", |it| &it.sig);
        first.chars().take(12).collect()
    }
}

/// The pre-authentication encoding: the bytes that are signed.
fn pae(payload_type: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "DSSEv1 {} {payload_type} {} ",
        payload_type.len(),
        body.len()
    );
    [head.as_bytes(), body].concat()
}

/// The specification has verifiers accept both alphabets.
fn decode(text: &str) -> Option<Vec<u8>> {
    let standard = BASE64_STANDARD.decode(text);
    standard.or_else(|_| BASE64_URL_SAFE.decode(text)).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Hello(String);

    impl Payload for Hello {
        const TYPE: &'static str = "http://example.com/HelloWorld";
    }

    #[test]
    fn the_encoding_is_that_of_the_specification() {
        let expected = b"DSSEv1 29 http://example.com/HelloWorld 11 hello world";
        assert_eq!(pae(Hello::TYPE, b"hello world"), expected);
    }

    #[test]
    fn a_signature_is_the_one_that_openssl_makes() {
        // By `openssl pkeyutl -sign -rawin`, over an encoding that `printf` wrote.
        let sig = "LXZL2T+L1yH+iNyT2JBuGw9C+QFhPRuz8OOqOxhCObdbrETmVbDYS9zm6kguQK55465HwXxlpAfPgBQbO9nhDw==";
        let with = |sig: &str| {
            let envelope = json!({"payloadType": Hello::TYPE, "payload": "ImhlbGxvIHdvcmxkIg==", "signatures": [{"sig": sig}]});
            serde_json::from_value::<Envelope>(envelope).unwrap()
        };
        let (key, hello) = (
            SigningKey::from_seed(&[7; 32]).unwrap(),
            Hello("hello world".into()),
        );
        assert_eq!(Envelope::sign(&hello, &key).unwrap(), with(sig));
        let url_safe = with(&sig.replace('+', "-").replace('/', "_"));
        assert_eq!(url_safe.verify::<Hello>(&key.public()).unwrap(), hello);
        let as_other = with(sig).verify::<crate::Handover>(&key.public());
        assert!(matches!(as_other, Err(Error::OtherType)));
    }
}
