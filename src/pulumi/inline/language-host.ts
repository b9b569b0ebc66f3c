// Gives the engine a program that runs in this process, over the protocol that Pulumi's Automation API uses for that.
// The SDK's runtime is left out: it takes longer to load than a small change takes, and its errors are process-wide.
import { promisify } from "node:util";
import { credentials } from "@grpc/grpc-js";
import languageDefinitions from "@pulumi/pulumi/proto/language_grpc_pb.js";
import language from "@pulumi/pulumi/proto/language_pb.js";
import plugins from "@pulumi/pulumi/proto/plugin_pb.js";
import monitors from "@pulumi/pulumi/proto/resource_grpc_pb.js";
import resources from "@pulumi/pulumi/proto/resource_pb.js";
import { packageVersion } from "../../package.js";
import { fleetType, hostType, stackType } from "../engine/pulumi.js";
import { runEngine, type EngineRun } from "../engine/run.js";
import { channelOptions, fromStruct, serve, toStruct } from "../grpc.js";
import type { HostOutcome } from "../members.js";
import type { Properties } from "../provider/codec.js";
import type { FleetProvider } from "../provider/provider.js";
import { providerService, type ReadAhead } from "../provider/service.js";

/** Declares a host to the engine, and waits until the engine has dealt with it. */
export type Register = (name: string, inputs: Properties) => Promise<HostOutcome>;

/** Returns why it failed, if it did. The engine then deletes nothing. */
export type Program = (register: Register) => Promise<string | undefined>;

/** Runs the engine on one stack, with this program and this provider. Returns what went wrong. */
export async function runInline(
  run: EngineRun,
  provider: FleetProvider,
  readAhead: ReadAhead,
  program: Program,
): Promise<string[] | undefined> {
  let problem: string | undefined;
  const methods = {
    getPluginInfo: () => new plugins.PluginInfo().setVersion(packageVersion),
    getRequiredPlugins: () => new language.GetRequiredPluginsResponse(),
    async run(request: language.RunRequest) {
      // If this throws, as when the engine is cancelled, the engine reports it and deletes nothing either.
      problem = await runProgram(request, program);
      return new language.RunResponse().setBail(problem !== undefined);
    },
  };
  const { port, stop } = await serve(
    { definition: languageDefinitions.LanguageRuntimeService, methods },
    providerService(() => Promise.resolve(provider), readAhead),
  );
  const said = await runEngine(run, port).finally(stop);
  return problem === undefined ? said : [problem, ...(said ?? [])];
}

/** Registers what `new Fleet()` does, under the same URNs. */
async function runProgram(request: language.RunRequest, program: Program): Promise<string | undefined> {
  const options = { ...channelOptions, "grpc.enable_http_proxy": 0 };
  const monitor = new monitors.ResourceMonitorClient(
    request.getMonitorAddress(),
    credentials.createInsecure(),
    options,
  );
  const send = promisify<resources.RegisterResourceRequest, resources.RegisterResourceResponse>(
    monitor.registerResource.bind(monitor),
  );
  const register = (type: string, name: string, parent = "", inputs?: Properties): ReturnType<typeof send> =>
    send(
      new resources.RegisterResourceRequest()
        .setType(type)
        .setName(name)
        .setParent(parent)
        .setCustom(inputs !== undefined)
        .setObject(toStruct(inputs))
        .setSupportsresultreporting(true),
    );
  try {
    const stack = await register(stackType, `${request.getProject()}-${request.getStack()}`);
    const fleet = await register(fleetType, "fleet", stack.getUrn());
    return await program(async (name, inputs) => {
      const reply = await register(hostType, name, fleet.getUrn(), inputs);
      if (reply.getResult() !== resources.Result.SUCCESS) return { failed: true };
      return { pending: fromStruct(reply.getObject()).pending as string | undefined };
    });
  } finally {
    monitor.close();
  }
}
