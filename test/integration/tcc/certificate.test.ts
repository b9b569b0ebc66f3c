import { createPrivateKey } from "node:crypto";
import { expect, test } from "vitest";
import { readSupplied } from "../../../components/tcc/host/certificate.js";
import { makeCertificate } from "../../support/certificate.js";

const name = "Équipe, Fleet";
const ours = makeCertificate(name);
const forServers = makeCertificate(name, { purpose: "serverAuth" });
const locked = createPrivateKey(ours.key).export({
  type: "pkcs8",
  format: "pem",
  cipher: "aes-256-cbc",
  passphrase: "word",
});

test.for([
  ["as openssl wrote them", ours.certificate, ours.key],
  ["with Windows line ends", ours.certificate.replaceAll("\n", "\r\n"), ours.key.replaceAll("\n", "\r\n")],
  ["from one file", ours.key + ours.certificate, ours.key + ours.certificate],
  ["as exported from a keychain", `Bag Attributes\n    friendlyName: a\n${ours.certificate}`, ours.key],
])("reads a certificate and key %s", ([, certificate, key]) => {
  expect(readSupplied(name, certificate, key)).toEqual(ours);
});

test.for([
  ["a path in place of the certificate", name, "fleet.pem", ours.key, "not a certificate"],
  ["a key with a passphrase", name, ours.certificate, `${locked}`, "has a passphrase"],
  ["another certificate's key", name, ours.certificate, forServers.key, "is not the key of"],
  ["a server's certificate", name, forServers.certificate, forServers.key, "not for code signing"],
  ["another name", "Other", ours.certificate, ours.key, `is named "${name}"`],
])("refuses %s", ([, declared, certificate, key, message]) => {
  expect(readSupplied(declared, certificate, key)).toHaveProperty("message", expect.stringContaining(message));
});
