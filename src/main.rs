//! The `glidefield` program.

mod cli;

fn main() -> std::process::ExitCode {
    if let Some(status) = glidefield_lua::interpret_if_asked() {
        return status;
    }
    // With no desktop, as on a server, Mesa's layer for choosing a GPU only prints errors about Wayland.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has been started.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    cli::main()
}
