export default { title: "Notebook", Page: () => null };
