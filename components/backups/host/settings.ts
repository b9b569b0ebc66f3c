/** Where and how one Hermes home is backed up. Every host has these, because an update takes a backup too. */
export interface Backups {
  home: string;
  folder: string;
  keep: number;
  exclude: string[];
  timer?: BackupTimer;
}

export interface BackupTimer {
  /** The folder of the program that the timer runs. */
  program: string;
  /** Stands for the program's text, which is kept out of Pulumi's state. */
  fingerprint: string;
  overdueSeconds: number;
  ship?: string[];
  /** What is shipped is encrypted for these. */
  recipients?: string[];
}

export const defaultKeep = 7;

export type Reason = "manual" | "update" | "move";
