//! Why a device cannot be used.

/// Why a device cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// The system has no adapter that runs compute shaders.
    #[error(
        "no GPU adapter was found; install your card's Vulkan, Metal or DirectX 12 driver \
         (on Debian or Ubuntu, mesa-vulkan-drivers, which also has a software adapter)"
    )]
    NoAdapter,
    /// No adapter was found while environment variables restrict the choice. The text has their names and values.
    #[error("no GPU adapter was found with {0}; without it, `glidefield devices` lists them all")]
    NoneChosen(String),
    /// The adapter would not open.
    #[error("the GPU adapter would not open: {0}")]
    Refused(String),
    /// The process was forked from one that had opened a device.
    #[error("this process was forked from one that had opened the GPU, and a driver does not survive a fork")]
    Forked,
    /// An allocation failed. What was there before is intact.
    #[error("the GPU has run out of memory")]
    OutOfMemory,
    /// An allocation failed in the middle of a change, so what the device holds is of no use.
    #[error("the GPU ran out of memory in the middle of its work")]
    Exhausted,
    /// The device is gone, and all that it held.
    #[error("the GPU device was lost: {0}")]
    Lost(String),
    /// wgpu or the driver refused a command or a shader.
    #[error("the GPU refused a command: {0}")]
    Invalid(String),
    /// The driver reported a submission as done, but a check shows that some of its work never ran.
    #[error("the GPU dropped work that it reported as done")]
    Dropped,
    /// A submission has not ended after this many seconds.
    #[error("the GPU has not answered for {0} seconds")]
    Stalled(u64),
    /// No kernel that could step the board has passed its test on this adapter.
    #[error("no kernel can be trusted on this GPU: {0}; `glidefield doctor` tests them all")]
    Untrusted(String),
}

/// Flattens a wgpu error's message, which is a tree of causes over many lines, into one line without its headings.
pub(super) fn one_line(error: &wgpu::Error) -> String {
    let text = error.to_string();
    let causes = text.lines().map(str::trim).filter(|line| !["", "Validation Error", "Caused by:"].contains(line));
    causes.collect::<Vec<_>>().join(": ")
}
