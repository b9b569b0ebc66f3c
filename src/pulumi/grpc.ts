// What our two gRPC servers share: the provider, and the inline program.
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import structs, { type JavaScriptValue, type Struct } from "google-protobuf/google/protobuf/struct_pb.js";
import { messageOf } from "../errors.js";
import type { Properties } from "./provider/codec.js";

/** The engine's own limit. gRPC's default is 4 MB. */
export const channelOptions = { "grpc.max_receive_message_length": 400 * 2 ** 20 };

export interface Service {
  definition: grpc.ServiceDefinition;
  /** The engine is told that any other method is not implemented, which it accepts. */
  methods: Record<string, (request: never) => unknown>;
}

/** Listens on a free loopback port, as every Pulumi plugin does. */
export async function serve(...services: Service[]): Promise<{ port: number; stop: () => void }> {
  const server = new grpc.Server(channelOptions);
  for (const { definition, methods } of services) {
    const handlers = Object.entries(methods).map(([name, method]) => [name, handlerOf(method)] as const);
    server.addService(definition, Object.fromEntries(handlers));
  }
  const port = await promisify(server.bindAsync.bind(server))("127.0.0.1:0", grpc.ServerCredentials.createInsecure());
  return { port, stop: () => server.forceShutdown() };
}

function handlerOf(method: Service["methods"][string]): grpc.handleUnaryCall<unknown, unknown> {
  return ({ request }, reply) => {
    Promise.resolve(request as never)
      .then(method)
      .then(
        (response) => reply(null, response),
        (error: unknown) => reply({ code: grpc.status.UNKNOWN, details: messageOf(error) }),
      );
  };
}

export function toStruct(properties: Properties = {}): Struct {
  return structs.Struct.fromJavaScript(properties as Record<string, JavaScriptValue>);
}

export function fromStruct(struct?: Struct): Properties {
  return struct?.toJavaScript() ?? {};
}
