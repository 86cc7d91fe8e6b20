//! The jobs for which step kernels are compiled. Every role gives the same cells on the tiles that it takes.

/// Which tiles a step kernel takes, and how it knows the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Steps only tiles away from the board's edges, with the rule compiled into the shader as logic gates.
    Inner,
    /// Steps any tile, with the rule compiled in. It also handles open and joined edges and the tracked cell, so it is
    /// slower than `Inner`.
    Special,
    /// Steps any tile under any two-state rule, which it reads at run time from a uniform buffer.
    Uniform,
}
