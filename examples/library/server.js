import * as pulumi from "@pulumi/pulumi";

const provider = { create: async ({ lease }) => ({ id: lease, outs: { lease, address: lease } }) };

/**
 * Takes the place of your cloud's resource, such as `aws.ec2.Instance`, so that the example needs no account. It makes
 * nothing, but like a real one it has no address until it has been created.
 */
export class Server extends pulumi.dynamic.Resource {
  constructor(name, { lease }) {
    super(provider, name, { lease, address: undefined });
  }
}
