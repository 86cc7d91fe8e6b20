//! The `#[test]` attribute of `glidefield-testing`.

use proc_macro::{TokenStream, TokenTree};

/// Registers a function as a test. Its arguments are the `Need`s of the test: `#[test(Gpu, Program("bgolly"))]`.
#[proc_macro_attribute]
pub fn test(needs: TokenStream, mut function: TokenStream) -> TokenStream {
    let is_fn_keyword = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word.to_string() == "fn");
    let mut signature = function.clone().into_iter().skip_while(|token| !is_fn_keyword(token));
    let name = signature.nth(1).expect("#[test] goes on a function");
    let registration = format!("::glidefield_testing::register!({name}, [{needs}]);");
    function.extend(registration.parse::<TokenStream>().expect("the name and the needs are tokens already"));
    function
}
