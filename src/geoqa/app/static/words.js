// The wordings that the whole page shares.

export const count = (number) => number.toLocaleString("zh-CN");

export const words = {
  cancel: "取消",
  retry: "重试",
  copy: "复制",
  copyByHand: "请复制下面的内容",
  waiting: "正在处理",
  rest: (number) => `显示其余 ${count(number)} 条`,
  triple: ["主体", "谓词", "客体"],
  failures: {
    0: "连不上服务，请检查网络后重试。",
    401: "需要令牌才能继续。",
    404: "没有找到，它可能已被删除。",
    413: "内容超出了大小限制。",
    422: "这份内容无法处理。",
    429: "请求太多了，请稍等片刻再试。",
    503: "服务暂时忙不过来或连不上数据库，请稍后再试。",
    other: "出了点问题，请稍后再试。",
  },
  token: {
    ask: { title: "输入访问令牌", help: "这个图谱不公开，请向管理员索取令牌。令牌只保存在当前标签页。" },
    admin: {
      title: "输入管理令牌",
      help: "即 GEOQA_ADMIN_TOKEN；没有设置时，它在数据目录的 admin-token 文件里。令牌只保存在当前标签页。",
    },
    label: "令牌",
    enter: "进入",
    wrong: "令牌不对，请重新输入。",
    ascii: "令牌只含英文字母、数字和符号",
  },
  types: {
    GARE: "地质区域",
    GEHE: "地质化学",
    GEFF: "地质作用",
    GENT: "地质实体",
    GLOC: "地质位置",
    GMET: "地质方法",
    GSCI: "地质科学",
    BENT: "生物实体",
    BFUN: "生物细菌",
    BMET: "生物方法",
    BPAL: "古生物",
    BBOT: "生物植物学",
    BINS: "生物昆虫",
    RELA: "关系或属性",
  },
};

/** A user's own type is shown as it is, even one called "constructor". */
export const named = (names, key) => (Object.hasOwn(names, key) ? names[key] : key);
