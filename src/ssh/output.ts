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

/** Passes on everything before a marker, and emits `exit` with the code of three digits that follows it. */
export class UntilMarker extends Transform {
  private readonly marker: Buffer;
  /** What may be the start of the marker. Undefined once the marker has passed. */
  private held: Buffer | undefined = Buffer.alloc(0);

  constructor(marker: string) {
    super();
    this.marker = Buffer.from(marker);
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    if (!this.held) return done();
    const seen = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    const at = this.startIn(seen);
    const code = seen.toString("latin1", at + this.marker.length, at + this.marker.length + 3);
    this.held = code.length < 3 ? seen.subarray(at) : undefined;
    if (at > 0) this.push(seen.subarray(0, at));
    if (!this.held) this.emit("exit", Number(code));
    done();
  }

  override _flush(done: TransformCallback): void {
    done(null, this.held);
  }

  /** Where the marker starts, even if only a part of it has come. Otherwise, the length. */
  private startIn(seen: Buffer): number {
    const whole = seen.indexOf(this.marker);
    if (whole >= 0) return whole;
    let at = Math.max(0, seen.length - this.marker.length);
    while (at < seen.length && this.marker.compare(seen, at, seen.length, 0, seen.length - at) !== 0) at++;
    return at;
  }
}
