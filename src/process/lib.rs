//! What belongs to the process as a whole: the memory and cores that it may use, where its notices go,
//! and the files that it is in the middle of replacing.

pub mod machine;
pub mod notices;
pub mod replace;
