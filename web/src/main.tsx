import { createRoot } from "react-dom/client";
import { App } from "./shell/App";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/changes.css";
import "./styles/graph.css";
import "./styles/measure.css";

createRoot(document.getElementById("page")!).render(<App />);
