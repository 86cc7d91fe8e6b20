//! The number by which requests and scripts name a tab, without depending on the tab itself.

/// Tabs are numbered as they are opened, and stand in that order.
pub(super) type TabId = u64;
