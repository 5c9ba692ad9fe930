/** Finding a restarted server, which has a new port and token: see coordinator/web/address.py. */

export const token = new URLSearchParams(location.search).get("token") ?? "";

/** In memory only: whoever takes the port next could read this origin's storage. */
let known: { key: string; port: number } | undefined;
export const remember = (home: typeof known) => void (known = home);

async function signed(key: string, message: string) {
  const [secret, data] = [key, message].map((text) => new TextEncoder().encode(text));
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const signer = await crypto.subtle.importKey("raw", secret, algorithm, false, ["sign"]);
  const bytes = new Uint8Array(await crypto.subtle.sign("HMAC", signer, data), 0, 16);
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function followServer() {
  const notice = await fetch("/moved")
    .then((response) => response.json())
    .catch(() => null);
  if (!known || !notice) return;
  const { key, port } = known;
  const sign = (purpose: string) => signed(key, `${purpose} ${notice.port} ${notice.nonce}`);
  const [proof, next] = await Promise.all(["proof", "token"].map(sign));
  if (proof !== notice.proof || next === token) return;
  const address = new URL(location.href);
  // A tunnel may have given the server's port another number.
  if (notice.port !== port) address.port = notice.port;
  address.search = `token=${next}`;
  location.replace(address);
}
