// The report's key comes after the link's #, which browsers do not send, and lasts as long as the tab.
const given = new URLSearchParams(location.hash.slice(1));
export const cameForReport = given.has("report");
if (cameForReport) {
  sessionStorage.setItem("report", given.get("report"));
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

export const mayReadReport = () => sessionStorage.getItem("report") !== null;

export async function call(method, path, body) {
  const headers = body ? { "Content-Type": "application/json" } : {};
  if (sessionStorage.getItem("key")) headers.Authorization = `Bearer ${sessionStorage.getItem("key")}`;
  if (mayReadReport()) headers["X-Report-Key"] = sessionStorage.getItem("report");
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is skillqg review still running?");
  });
  const result = await response.json().catch(() => ({}));
  if (response.ok) return result;
  const message = result.detail ?? `the server answered ${response.status}`;
  throw Object.assign(new Error(`${message[0].toUpperCase()}${message.slice(1)}.`), { status: response.status });
}
