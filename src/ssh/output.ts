import { Transform, type TransformCallback } from "node:stream";

const TAIL_BYTES = 65_536;
const TAIL_LINES = 20;

/** The end of some output, for a message. */
export class Tail {
  private readonly chunks: Buffer[] = [];
  private bytes = 0;

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.bytes += chunk.length;
    while (this.bytes - (this.chunks[0]?.length ?? 0) > TAIL_BYTES) this.bytes -= this.chunks.shift()?.length ?? 0;
  }

  toString(): string {
    return Buffer.concat(this.chunks).toString().trim().split("\n").slice(-TAIL_LINES).join("\n");
  }
}

/** Drops everything up to the end of a marker, and emits `marker` when it passes. The rest is also added to `tail`. */
export class AfterMarker extends Transform {
  readonly noise = new Tail();
  private unmatched: Buffer | undefined = Buffer.alloc(0);

  constructor(
    private readonly marker: string,
    private readonly tail: Tail,
  ) {
    super();
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    const output = this.unmatched ? this.skipNoise(this.unmatched, chunk) : chunk;
    if (!output?.length) return done();
    this.tail.add(output);
    done(null, output);
  }

  private skipNoise(unmatched: Buffer, chunk: Buffer): Buffer | undefined {
    const seen = Buffer.concat([unmatched, chunk]);
    const at = seen.indexOf(this.marker);
    if (at < 0) {
      this.noise.add(chunk);
      this.unmatched = seen.subarray(-this.marker.length);
      return undefined;
    }
    this.unmatched = undefined;
    this.emit("marker");
    return seen.subarray(at + this.marker.length);
  }
}
