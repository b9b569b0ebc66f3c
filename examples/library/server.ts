import * as pulumi from "@pulumi/pulumi";

interface ServerArgs {
  lease: string;
}

const provider: pulumi.dynamic.ResourceProvider = {
  create: async ({ lease }: ServerArgs) => ({ id: lease, outs: { lease, address: lease } }),
};

/**
 * Takes the place of your cloud's resource, such as `aws.ec2.Instance`, so that the example needs no account. It makes
 * nothing, but like a real one it has no address until it has been created.
 */
export class Server extends pulumi.dynamic.Resource {
  declare readonly address: pulumi.Output<string>;

  constructor(name: string, { lease }: ServerArgs) {
    super(provider, name, { lease, address: undefined });
  }
}
