// On the queue's page: says what was saved for the last film.
const banner = document.getElementById("saved");
banner.textContent = sessionStorage.getItem("done");
banner.hidden = !banner.textContent;
sessionStorage.removeItem("done");
sessionStorage.removeItem("typing");
