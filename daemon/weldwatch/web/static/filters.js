// After Back, a browser puts what was last typed over the results of the search before it.
addEventListener("pageshow", (event) => {
  if (event.persisted) document.querySelectorAll("form[role=search]").forEach((form) => form.reset());
});
