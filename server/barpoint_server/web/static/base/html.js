// Markup is written in tagged templates. What they interpolate is text, and is never parsed.

import { h, htm } from "../vendor/preact.js";

export const html = htm.bind(h);
