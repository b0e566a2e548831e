// The client loads one module for a plugin. Rendered from templates/hooks.
import {register as registerBoard} from './board.js'
import {register as registerSandbox} from './sandbox.js'

export function register(on) {
  registerBoard(on)
  registerSandbox(on)
}
