// Coming back from the provider is a GET, which changes nothing. This sends the form that signs in.
history.replaceState(null, "", "/login");
document.querySelector("form").submit();
