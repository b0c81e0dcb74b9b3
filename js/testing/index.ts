export type { ChatRequest } from './protocol.ts';
export {
  type Script,
  type ScriptedCall,
  type ScriptedProvider,
  type ScriptedReply,
  scriptedProvider,
} from './scripted.ts';
export { type SimulatedOptions, simulatedProvider } from './simulated.ts';
