//! The jobs for which step kernels are compiled. Every role gives the same cells on the tiles that it takes.

/// Which tiles a step kernel takes, and how it knows the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tiles away from any edge, under a rule that is compiled to gates.
    Inner,
    /// Any tile, under a compiled rule. It handles edges, seams and the tracked cell, and so is slower.
    Special,
    /// Any tile, under whichever rule the uniform selects.
    Uniform,
}
