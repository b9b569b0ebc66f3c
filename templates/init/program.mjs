import { Fleet } from "hermes-fleet";

new Fleet();
