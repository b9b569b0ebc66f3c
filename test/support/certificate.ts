import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";

/** A self-signed certificate and its key, as an operator would make them with openssl. */
export function makeCertificate(name: string, { purpose = "codeSigning", usage = "digitalSignature" } = {}) {
  const request = `req -x509 -newkey rsa:2048 -nodes -days 365 -keyout - -addext keyUsage=${usage}`.split(" ");
  const args = [...request, "-addext", `extendedKeyUsage=${purpose}`, "-utf8", "-subj", `/O=Example/CN=${name}`];
  const [key, certificate] = execFileSync("openssl", args, { encoding: "utf8", stdio: "pipe" }).split(/(?=-----BEGIN)/);
  return { key, certificate, sha1: new X509Certificate(certificate).fingerprint.replaceAll(":", "").toLowerCase() };
}
