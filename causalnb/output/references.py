"""The works that reports cite."""

REFERENCES = {
    "sokolovska": "Sokolovska N, Clément K, Zucker J-D. Revealing causality between heterogeneous "
    "data sources with deep restricted Boltzmann machines. Information Fusion 50:139–147, 2019.",
    "olsen": "Olsen C, Meyer PE, Bontempi G. Inferring causal relationships using "
    "information-theoretic measures. Poster, Université Libre de Bruxelles, 2009.",
    "dcor": "Székely GJ, Rizzo ML, Bakirov NK. Measuring and testing dependence by correlation of "
    "distances. Annals of Statistics 35(6):2769–2794, 2007.",
    "trace": "Janzing D, Hoyer PO, Schölkopf B. Telling cause from effect based on "
    "high-dimensional observations. ICML, 2010.",
    "igci": "Janzing D, Mooij J, Zhang K, et al. Information-geometric approach to inferring "
    "causal directions. Artificial Intelligence 182–183:1–31, 2012.",
    "reci": "Blöbaum P, Janzing D, Washio T, Shimizu S, Schölkopf B. Cause-effect inference by "
    "comparing regression errors. AISTATS, 2018.",
    "anm": "Hoyer PO, Janzing D, Mooij J, Peters J, Schölkopf B. Nonlinear causal discovery with "
    "additive noise models. Advances in Neural Information Processing Systems 21:689–696, 2009.",
    "lsnm": "Immer A, Schultheiss C, Vogt JE, Schölkopf B, Bühlmann P, Marx A. On the "
    "identifiability and estimation of causal location-scale noise models. ICML, "
    "PMLR 202:14316–14332, 2023.",
    "cure": "Sgouritsa E, Janzing D, Hennig P, Schölkopf B. Inference of cause and effect with "
    "unsupervised inverse regression. AISTATS, 2015.",
    "pairs": "Mooij JM, Peters J, Janzing D, Zscheischler J, Schölkopf B. Distinguishing cause "
    "from effect using observational data: methods and benchmarks. JMLR 17(32), 2016.",
    "spirtes": "Spirtes P, Glymour C, Scheines R. Causation, Prediction, and Search. Second "
    "edition, MIT Press, 2001.",
    "aracne": "Margolin AA, Nemenman I, Basso K, et al. ARACNE: an algorithm for the "
    "reconstruction of gene regulatory networks in a mammalian cellular context. "
    "BMC Bioinformatics 7(Suppl 1):S7, 2006.",
    "clr": "Faith JJ, Hayete B, Thaden JT, et al. Large-scale mapping and validation of "
    "Escherichia coli transcriptional regulation from a compendium of expression profiles. "
    "PLoS Biology 5(1):e8, 2007.",
    "mrnet": "Meyer PE, Kontos K, Lafitte F, Bontempi G. Information-theoretic inference of large "
    "transcriptional regulatory networks. EURASIP Journal on Bioinformatics and Systems Biology "
    "2007:79879, 2007.",
    "mrnetb": "Meyer PE, Marbach D, Roy S, Kellis M. Information-theoretic inference of gene "
    "networks using backward elimination. International Conference on Bioinformatics and "
    "Computational Biology, 2010.",
}
