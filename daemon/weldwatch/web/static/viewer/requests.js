// Calls to the server. A refusal becomes an error whose message is fit to show.

export class Refusal extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

export async function request(url, body) {
  const headers = { Accept: "application/json" };
  const options = { headers };
  if (body) {
    headers["Content-Type"] = "application/json";
    headers["X-CSRF-Token"] = document.querySelector("[name=csrf_token]").value;
    Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  }
  const response = await fetch(url, options).catch(() => {
    throw new Refusal("The server does not answer. Reload the page to see what was saved.");
  });
  if (response.ok) return response;
  if (response.status === 401) throw new Refusal("Your sign-in has ended. Reload the page to sign in again.");
  const { detail, code } = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new Refusal(detail, code);
}
