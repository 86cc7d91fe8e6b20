//! The number by which requests and scripts name a tab, without depending on the tab itself.

/// A tab's number. Tabs are numbered as they are opened, and are shown in that order.
pub(super) type TabId = u64;
