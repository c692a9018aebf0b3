//! The services that can run apart.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Auth,
    Registry,
    ComputeBroker,
}

impl Service {
    pub const ALL: [Self; 3] = [Self::Auth, Self::Registry, Self::ComputeBroker];

    /// Keys are derived from it, so it never changes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auth => "auth",
            Self::Registry => "registry",
            Self::ComputeBroker => "compute-broker",
        }
    }
}
