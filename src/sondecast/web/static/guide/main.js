import { byId } from "../shared/dom.js";
import { keyMarks, showLessons } from "../soaring/lessons.js";

byId("marks").append(keyMarks());
showLessons(byId("lessons"));
