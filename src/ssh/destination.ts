/** The destination that means this machine, without SSH. */
export const LOCAL = "local";

/** Why `ssh` would not read the text as one destination, if it would not. */
export function destinationProblem(ssh: string): string | undefined {
  if (ssh === "") return "an SSH destination cannot be empty";
  if (ssh.startsWith("-")) return 'an SSH destination cannot start with "-"';
  if (/[\s\p{C}]/u.test(ssh)) return "an SSH destination cannot contain spaces or control characters";
  return undefined;
}

/** The account named by `user@host` or `ssh://user@host:port`. */
export function userOf(ssh: string): string | undefined {
  if (!ssh.startsWith("ssh://")) return /^(.+)@/.exec(ssh)?.[1];
  // In a URI, ssh ignores parameters after a semicolon, and decodes the rest as a form value.
  const encoded = /^ssh:\/\/([^@;]+)[^@]*@/.exec(ssh)?.[1];
  return encoded && (new URLSearchParams(`user=${encoded.replaceAll("&", "%26")}`).get("user") ?? undefined);
}
