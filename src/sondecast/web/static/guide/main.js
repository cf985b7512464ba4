import { byId } from "../shared/dom.js";
import { keyMarks, showLessons } from "../soaring/windgram.js";

byId("marks").append(keyMarks());
showLessons(byId("lessons"));
