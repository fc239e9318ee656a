// Calls to the service. They ask for its key when it wants one, and wait when it is busy.

import { find } from "./dom.js";

const KEY = "skillqg.key";
const RETRIES = 6;
let keyPrompt = null;
let knownInfo = null;

/** Calls that are refused together share one prompt. */
function askForKey(wasWrong) {
  const dialog = find("#key");
  keyPrompt ??= new Promise((resolve, reject) => {
    find(".fault", dialog).textContent = wasWrong ? "That key was not accepted." : "";
    dialog.returnValue = "";
    dialog.onclose = () => {
      keyPrompt = null;
      if (!dialog.returnValue) return reject(new Error("This service needs its API key."));
      sessionStorage.setItem(KEY, find("input", dialog).value.trim());
      find("form", dialog).reset();
      resolve();
    };
    dialog.showModal();
  });
  return keyPrompt;
}

async function send(path, { headers, ...request } = {}) {
  for (let retries = 0; ; ) {
    const key = sessionStorage.getItem(KEY);
    const authorization = key ? { Authorization: `Bearer ${key}` } : {};
    const response = await fetch(`v1/${path}`, {
      ...request,
      headers: { ...headers, ...authorization },
    }).catch((error) => {
      throw error.name === "AbortError" ? error : new Error("The service cannot be reached. Is it still running?");
    });
    if (response.ok) return response;
    const seconds = Number(response.headers.get("Retry-After"));
    if (response.status === 401) {
      if (key === sessionStorage.getItem(KEY)) await askForKey(Boolean(key));
    } else if (seconds && retries++ < RETRIES) {
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    } else {
      const { detail } = await response.json().catch(() => ({}));
      const error = new Error(detail ?? `The service answered ${response.status}.`);
      throw Object.assign(error, { status: response.status });
    }
  }
}

const sendJson = (path, body, signal) =>
  send(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });

export const post = async (path, body, signal) => (await sendJson(path, body, signal)).json();

export const info = async () => (knownInfo ??= await (await send("info")).json());

export async function passagesOf(file) {
  const limit = (await info()).max_upload_bytes;
  if (file.size > limit) throw new Error(`${file.name} is over ${limit / 2 ** 20} MiB; split it.`);
  const query = new URLSearchParams({ name: file.name });
  return (await send(`passages?${query}`, { method: "POST", body: file })).json();
}

export async function download(request) {
  const response = await sendJson("export", request);
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition").split('"')[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
