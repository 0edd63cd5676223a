// The token lives in this tab alone.

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  forget: () => sessionStorage.removeItem("token"),
};

export const limits = { bytes: Infinity };

export async function call(method, path, { query = {}, samples, person } = {}) {
  const request = { method, headers: { Authorization: `Bearer ${token.get()}` } };
  if (samples) request.body = form(samples, person);
  let response;
  try {
    response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, request);
  } catch {
    throw new Error("The server does not answer. Is polytrait serve still running?");
  }
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  if (response.status === 204) return null;
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.error ?? `The server answered with status ${response.status}.`);
  return body;
}

function form(samples, person) {
  if (!samples.length) throw new Error("Add at least one picture first.");
  const bytes = samples.flatMap((sample) => sample.files).reduce((sum, file) => sum + file.size, 0);
  if (bytes > limits.bytes) throw new Error(`The pictures are over the limit of ${limits.bytes / 1e6} MB together.`);
  const body = new FormData();
  if (person) body.append("person", person);
  for (const { trait, files, folder } of samples) {
    for (const file of files) body.append(trait, file, `${folder || trait}/${file.name}`);
  }
  return body;
}
