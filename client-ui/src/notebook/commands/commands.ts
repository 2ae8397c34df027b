// All that a button, a menu or a key can ask for.
import {
  ArrowDown,
  ArrowDownToLine,
  ArrowUp,
  ArrowUpToLine,
  BookOpenText,
  ClipboardPaste,
  Code,
  Copy,
  Eraser,
  FastForward,
  FileText,
  FolderCog,
  FolderOpen,
  History,
  Keyboard,
  ListTree,
  type LucideIcon,
  Merge,
  MessageSquareShare,
  Pilcrow,
  Play,
  Plus,
  RotateCcw,
  Save,
  SaveAll,
  Scissors,
  Search,
  Sparkles,
  Split,
  Square,
  SquareTerminal,
  Stethoscope,
  Trash2,
  Undo2,
  Variable,
  Wrench,
} from "lucide-react";

export interface Command {
  label: [english: string, chinese: string];
  hint?: [english: string, chinese: string];
  icon?: LucideIcon;
}

const TABLE = {
  new: { label: ["New notebook", "新建笔记本"], icon: Plus },
  open: { label: ["Open…", "打开…"], icon: FolderOpen },
  save: { label: ["Save", "保存"], icon: Save },
  saveAs: { label: ["Save as…", "另存为…"], icon: SaveAll },
  find: { label: ["Find", "查找"], icon: Search },
  outline: { label: ["Outline", "大纲"], icon: ListTree },
  keys: { label: ["Keyboard shortcuts", "快捷键"], icon: Keyboard },

  run: { label: ["Run cell", "运行单元格"], icon: Play },
  runAndAdvance: { label: ["Run and go to the next cell", "运行并转到下一格"] },
  runAndInsert: { label: ["Run and insert a cell", "运行并插入一格"] },
  runAll: { label: ["Run all", "全部运行"], icon: FastForward },
  interrupt: {
    label: ["Interrupt", "中断"],
    hint: ["Variables are kept", "变量会保留"],
    icon: Square,
  },
  restart: {
    label: ["Restart the kernel", "重启内核"],
    hint: ["Variables are lost", "变量会丢失"],
    icon: RotateCcw,
  },
  restartAndClear: { label: ["Restart and clear outputs", "重启并清除输出"], icon: Eraser },
  restartAndRunAll: { label: ["Restart and run all", "重启并全部运行"], icon: FastForward },
  clearAll: { label: ["Clear all outputs", "清除全部输出"], icon: Eraser },
  clear: { label: ["Clear output", "清除输出"], icon: Eraser },
  variables: { label: ["Variables", "变量"], icon: Variable },
  directory: { label: ["Working directory…", "工作目录…"], icon: FolderCog },
  diagnostics: { label: ["Diagnostics", "诊断"], icon: Stethoscope },

  addCode: { label: ["Add code", "添加代码"], icon: Code },
  addMarkdown: { label: ["Add Markdown", "添加 Markdown"], icon: Pilcrow },
  addShell: { label: ["Add shell", "添加 Shell"], icon: SquareTerminal },
  insertAbove: { label: ["Insert above", "在上方插入"], icon: ArrowUpToLine },
  insertBelow: { label: ["Insert below", "在下方插入"], icon: ArrowDownToLine },
  delete: { label: ["Delete", "删除"], icon: Trash2 },
  undelete: { label: ["Restore deleted cell", "恢复已删除的单元格"], icon: Undo2 },
  cut: { label: ["Cut", "剪切"], icon: Scissors },
  copy: { label: ["Copy", "复制"], icon: Copy },
  paste: { label: ["Paste below", "粘贴到下方"], icon: ClipboardPaste },
  moveUp: { label: ["Move up", "上移"], icon: ArrowUp },
  moveDown: { label: ["Move down", "下移"], icon: ArrowDown },
  merge: { label: ["Merge with next", "与下一格合并"], icon: Merge },
  split: { label: ["Split at cursor", "在光标处拆分"], icon: Split },
  toCode: { label: ["Change to code", "改为代码"], icon: Code },
  toMarkdown: { label: ["Change to Markdown", "改为 Markdown"], icon: Pilcrow },
  toShell: { label: ["Change to shell", "改为 Shell"], icon: SquareTerminal },
  toRaw: { label: ["Change to raw text", "改为纯文本"], icon: FileText },
  history: { label: ["History", "历史版本"], icon: History },

  edit: { label: ["Edit the cell", "编辑单元格"] },
  leave: { label: ["Leave the editor", "退出编辑"] },
  previous: { label: ["Select the cell above", "选择上一格"] },
  next: { label: ["Select the cell below", "选择下一格"] },
  extendUp: { label: ["Extend the selection up", "向上扩展选择"] },
  extendDown: { label: ["Extend the selection down", "向下扩展选择"] },
  complete: { label: ["Complete or indent", "补全或缩进"] },
  inspect: { label: ["Show help or outdent", "查看帮助或减少缩进"] },

  ai: { label: ["Edit with AI", "用 AI 编辑"], icon: Sparkles },
  fix: { label: ["Fix with AI", "用 AI 修复"], icon: Wrench },
  explain: { label: ["Explain", "解释"], icon: BookOpenText },
  sendToChat: {
    label: ["Send to chat", "发送到对话"],
    hint: ["It is added to what you have typed", "追加到已输入的内容之后"],
    icon: MessageSquareShare,
  },
} satisfies Record<string, Command>;

export type CommandId = keyof typeof TABLE;

export const COMMANDS: Record<CommandId, Command> = TABLE;
