//! Which refusals pass. The server answers 500 for a typo and for a webhook that is still starting alike.

use crate::connection::SendError;
use crate::error::ApiError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Retry {
    Never,
    /// Only in the moments after something that the object depends on was written: the server's caches lag.
    Briefly,
    UntilDeadline,
}

/// Whether a webhook, for admission or conversion, could not be called.
pub(crate) fn is_webhook_down(error: &ApiError) -> bool {
    let says = |words: &str| error.status().is_some_and(|status| status.message.contains(words));
    !says("denied the request")
        && (says("failed calling webhook") || (says("conversion webhook for") && says("failed")))
}

pub(super) fn classify(error: &ApiError) -> Retry {
    let Some(status) = error.status() else {
        return if error.is_passing() { Retry::UntilDeadline } else { Retry::Never };
    };
    let says = |words: &str| status.message.contains(words);
    match status.code {
        // A webhook chooses the code of its denial, and may choose a passing one.
        _ if says("denied the request") || says("denied request") => Retry::Never,
        _ if error.is_passing() || is_webhook_down(error) => Retry::UntilDeadline,
        // Controllers have yet to make the namespace's default account, or count its quota.
        403 if says("serviceaccount \"default\" not found") || says("status unknown for quota") => {
            Retry::UntilDeadline
        }
        403 if says("NamespaceTerminating") || says("is being terminated") || says("exceeded quota") => {
            Retry::Never
        }
        409 if says("the object has been modified") => Retry::UntilDeadline,
        403 | 404 => Retry::Briefly,
        _ => Retry::Never,
    }
}

/// Whether the server certainly stored nothing, so that even a `generateName` object may be sent again.
pub(super) fn stored_nothing(error: &ApiError) -> bool {
    matches!(error, ApiError::Send(SendError::NotSent(_)))
        || (400..500).contains(&error.code())
        || is_webhook_down(error)
}
