export { KafkaRebalanceError } from '../text/error.ts';
export { type LeaderInput, leadGroup, subscribedTopics } from './lead.ts';
export {
  type AssignmentMessage,
  decodeAssignment,
  decodeCooperativeUserData,
  decodeStickyUserData,
  decodeSubscription,
  encodeAssignment,
  encodeCooperativeUserData,
  encodeStickyUserData,
  encodeSubscription,
  type StickyUserData,
  type SubscriptionMessage,
} from './messages.ts';
export type { JoinedMember } from './read-members.ts';
