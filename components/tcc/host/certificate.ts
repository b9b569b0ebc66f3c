import { createPrivateKey, X509Certificate } from "node:crypto";
import { catching, FleetError } from "../../../src/errors.js";

const codeSigning = "1.3.6.1.5.5.7.3.3";

export function sha1Of(certificate: X509Certificate): string {
  return certificate.fingerprint.replaceAll(":", "").toLowerCase();
}

export function certificatesIn(text: string): X509Certificate[] {
  const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.map((pem) => new X509Certificate(pem));
}

export interface Supplied {
  sha1: string;
  certificate: string;
  key: string;
}

/** The operator's certificate and key as plain PEM, or why a Mac could not sign with them. */
export function readSupplied(name: string, certificateText: string, keyText: string): Supplied | FleetError {
  const certificate = catching(Error, () => new X509Certificate(certificateText));
  if (certificate instanceof Error) return new FleetError("signing.certificate is not a certificate in PEM.");
  const key = catching(Error, () => createPrivateKey({ key: keyText, passphrase: "" }));
  if (key instanceof Error) return new FleetError("signing.key is not a private key in PEM, or it has a passphrase.");
  if (!certificate.checkPrivateKey(key)) return new FleetError("signing.key is not the key of signing.certificate.");
  if (!(certificate.keyUsage as string[] | undefined)?.includes(codeSigning)) {
    return new FleetError("signing.certificate is not for code signing.", "give it extendedKeyUsage = codeSigning.");
  }
  const commonName = String(certificate.toLegacyObject().subject.CN);
  if (commonName !== name) {
    return new FleetError(`signing.certificate is named "${commonName}", not "${name}".`, "set signing.name to match.");
  }
  return {
    sha1: sha1Of(certificate),
    certificate: certificate.toString(),
    key: key.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
