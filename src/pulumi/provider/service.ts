// The provider in Pulumi's protocol. The SDK's own server cannot share a process, since it takes over its errors and
// its standard output.
import plugins from "@pulumi/pulumi/proto/plugin_pb.js";
import definitions from "@pulumi/pulumi/proto/provider_grpc_pb.js";
import messages from "@pulumi/pulumi/proto/provider_pb.js";
import empty from "google-protobuf/google/protobuf/empty_pb.js";
import { packageVersion } from "../../package.js";
import { fromStruct, toStruct, type Service } from "../grpc.js";
import type { Properties } from "./codec.js";
import type { FleetProvider, Reading } from "./provider.js";

/** The reading of a resource with these outputs, if one was taken before the engine asked. */
export type ReadAhead = (urn: string, outputs: Properties) => Promise<Reading> | undefined;

export function providerService(load: () => Promise<FleetProvider>, readAhead?: ReadAhead): Service {
  const methods = {
    attach: () => new empty.Empty(),
    cancel: () => new empty.Empty(),
    getPluginInfo: () => new plugins.PluginInfo().setVersion(packageVersion),
    getSchema: () => new messages.GetSchemaResponse().setSchema("{}"),
    configure: () => new messages.ConfigureResponse().setAcceptsecrets(true).setAcceptresources(true),

    async invoke(request: messages.InvokeRequest) {
      const outputs = await (await load()).invoke(request.getTok(), fromStruct(request.getArgs()));
      return new messages.InvokeResponse().setReturn(toStruct(outputs));
    },

    async read(request: messages.ReadRequest) {
      const [id, urn, olds] = [request.getId(), request.getUrn(), fromStruct(request.getProperties())];
      const { inputs, outputs } = await (readAhead?.(urn, olds) ?? (await load()).read(id, urn, olds));
      return new messages.ReadResponse().setId(id).setProperties(toStruct(outputs)).setInputs(toStruct(inputs));
    },

    async check(request: messages.CheckRequest) {
      const reason = await (await load()).check(request.getUrn(), fromStruct(request.getNews()));
      const failures = reason ? [new messages.CheckFailure().setProperty("host").setReason(reason)] : [];
      return new messages.CheckResponse().setInputs(request.getNews()).setFailuresList(failures);
    },

    async diff(request: messages.DiffRequest) {
      const [olds, news] = [fromStruct(request.getOlds()), fromStruct(request.getNews())];
      const step = (await load()).diff(request.getId(), request.getUrn(), olds, news);
      const { DIFF_SOME, DIFF_UNKNOWN } = messages.DiffResponse.DiffChanges;
      return new messages.DiffResponse()
        .setChanges(step ? DIFF_SOME : DIFF_UNKNOWN)
        .setReplacesList(step === "replace" ? ["host"] : [])
        .setDeletebeforereplace(step === "replace");
    },

    async create(request: messages.CreateRequest) {
      const { id, outputs } = await (await load()).create(request.getUrn(), fromStruct(request.getProperties()));
      return new messages.CreateResponse().setId(id).setProperties(toStruct(outputs));
    },

    async update(request: messages.UpdateRequest) {
      const [olds, news] = [fromStruct(request.getOlds()), fromStruct(request.getNews())];
      const outputs = await (await load()).update(request.getId(), request.getUrn(), olds, news);
      return new messages.UpdateResponse().setProperties(toStruct(outputs));
    },

    async delete(request: messages.DeleteRequest) {
      await (await load()).delete(request.getId(), request.getUrn(), fromStruct(request.getProperties()));
      return new empty.Empty();
    },
  };
  return { definition: definitions.ResourceProviderService, methods };
}
